"""Boxes, anchors and regions."""
