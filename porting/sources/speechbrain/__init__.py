"""SpeechBrain's hub folders and training runs."""
