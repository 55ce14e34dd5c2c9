"""Writing into users' folders so that nothing is lost."""
