"""The files of YOLO, COCO and BOP."""
