"""The files that Paddle 3 saves, read without Paddle."""
