VERSION = "0.2.0"

# Every document carries these words, by which a later run knows that it may replace the file.
SIGNATURE = "Made with Fourfold"
