"""The files that Paddle 3 saves, read and written without Paddle."""
