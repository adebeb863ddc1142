"""OpenCV through `UMat`: upload each frame, outline its edges, and download it."""

import argparse

import cv2
import numpy as np
from digest import print_digest

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", metavar="WxH", default="1280x720", help="of a frame; 4K is 3840x2160")
parser.add_argument("--frames", type=int, default=30, help="how many")
options = parser.parse_args()
width, height = map(int, options.size.split("x"))

if not cv2.ocl.useOpenCL():
    raise SystemExit("OpenCV found no OpenCL device: set OPENCV_OPENCL_DEVICE to :CPU: or :GPU:")
random = np.random.default_rng(1)
scenes = [random.integers(0, 256, (height // 8, width // 8, 3), dtype=np.uint8) for _ in range(2)]
frames = [cv2.resize(scene, (width, height)) for scene in scenes]
kept = []
for index in range(options.frames):
    frame = cv2.UMat(frames[index % len(frames)])
    smooth = cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), (5, 5), 0)
    slopes = cv2.convertScaleAbs(cv2.Sobel(smooth, cv2.CV_16S, 1, 0))
    _, edges = cv2.threshold(slopes, 40, 255, cv2.THRESH_BINARY)
    outline = cv2.cvtColor(cv2.dilate(edges, np.ones((3, 3), np.uint8)), cv2.COLOR_GRAY2BGR)
    result = cv2.addWeighted(frame, 0.7, outline, 0.3, 0).get()
    # Hashing all of every frame would take longer than a GPU's work.
    kept.append(result[index % height].copy())
print_digest(result, *kept)
