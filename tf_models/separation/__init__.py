"""SepFormer and RE-SepFormer."""
