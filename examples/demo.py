"""Differentiate a `while` loop that Paddle saved, and check the answer by finite differences."""

import time
from pathlib import Path

import pyir

program = pyir.load(Path(__file__).with_name("pendulum"))
print("A pendulum swings until it is nearly still. How far does it travel?")
print(f"\nLoaded   {program.signature}")
print(f"         {program.op_counts().total()} ops, among them a while that depends on the data")

backward = pyir.vjp(program, wrt=["angle", "friction"])
print("\nThe backward pass saves values on a stack, and runs the loop in reverse:")
for line in str(backward).splitlines():
    if "pd.while" in line or "pd_cf.tuple" in line:
        print(line.partition(" : ")[0])

start = time.perf_counter()
function = pyir.compile(backward)
print(f"\nCompiled in {time.perf_counter() - start:.1f} s, once for every number of steps\n")

print("angle  steps      path  d path/d angle  by differences  d path/d friction")
for angle in (0.01, 0.5, 1.5, 3.0):
    path, steps, by_angle, by_friction = function(angle, 1.0)
    above, below = (function(angle + step, 1.0)[0] for step in (1e-7, -1e-7))
    slope = (above - below) / 2e-7
    print(f"{angle:5} {steps:6} {path:9.4f} {by_angle:15.6f} {slope:15.6f} {by_friction:18.6f}")
    assert abs(slope - by_angle) < 1e-5
