"""Read the text in an image with PaddleX's OCR pipeline on pyir, and draw the boxes.

It needs the extra `paddlex`, and a folder that holds the models PP-OCRv4_mobile_det and
PP-OCRv4_mobile_rec. It does not need Paddle. Without an image, it prints a page and reads that.
"""

import argparse
import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np

import pyir

os.environ.setdefault("PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK", "True")

MODELS = {"TextDetection": "PP-OCRv4_mobile_det", "TextRecognition": "PP-OCRv4_mobile_rec"}
LINES = ["Invoice 2048", "Three boxes of paper", "Delivered on Monday", "Total 97.50 dollars"]
NO_MODELS = 77


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path)
    parser.add_argument("--models", type=Path, default=os.environ.get("PYIR_MODELS", "models"))
    parser.add_argument("--output", type=Path, default="boxes.png")
    parser.add_argument("--engine", default="pyir", help="or paddle, to compare")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--no-onednn", action="store_true", help="for --engine paddle")
    parser.add_argument("--repeat", type=int, default=0, help="time this many more readings")
    return parser.parse_args()


def create_pipeline(options: argparse.Namespace):
    import paddlex

    pyir.register_paddlex()
    modules = {
        module: {"model_name": name, "model_dir": str(options.models / name)}
        for module, name in MODELS.items()
    }
    config = {
        "pipeline_name": "OCR",
        "text_type": "general",
        "use_doc_preprocessor": False,
        "use_textline_orientation": False,
        "SubModules": modules,
    }
    settings = {"cpu_threads": options.threads} if options.threads else {}
    settings |= {"run_mode": "paddle"} if options.no_onednn else {}
    return paddlex.create_pipeline(
        config=config, device="cpu", engine=options.engine, engine_config=settings
    )


def main() -> None:
    options = parse_options()
    if missing := [name for name in MODELS.values() if not (options.models / name).is_dir()]:
        print(f"needs the model {missing[0]}, in --models or PYIR_MODELS", file=sys.stderr)
        sys.exit(NO_MODELS)
    from PIL import Image, ImageDraw, ImageFont

    page = Image.open(options.image) if options.image else Image.new("RGB", (640, 352), "white")
    pen = ImageDraw.Draw(page := page.convert("RGB"))
    for n, line in enumerate([] if options.image else LINES):
        pen.text((40 + 30 * n, 40 + 72 * n), line, "black", ImageFont.load_default(36))

    pipeline, bgr = create_pipeline(options), np.ascontiguousarray(np.asarray(page)[:, :, ::-1])
    seconds = []
    for _ in range(1 + options.repeat):
        start = time.perf_counter()
        (result,) = pipeline.predict(bgr)
        seconds.append(time.perf_counter() - start)
    if options.repeat:
        print(f"{options.engine}: {statistics.median(seconds[1:]) * 1000:.0f} ms a page")

    for box, text, score in zip(
        result["rec_polys"], result["rec_texts"], result["rec_scores"], strict=True
    ):
        print(f"{score:.3f}  {text}")
        pen.polygon([tuple(map(int, corner)) for corner in box], outline="red", width=2)
    page.save(options.output)
    print(f"The boxes are in {options.output}")
    if not options.image:  # This model is not sure of spaces.
        assert [x.replace(" ", "") for x in result["rec_texts"]] == [
            x.replace(" ", "") for x in LINES
        ]


if __name__ == "__main__":
    main()
