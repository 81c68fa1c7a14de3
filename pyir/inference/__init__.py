"""The interface of `paddle.inference`, so that a script changes one import."""

from pyir.errors import needing_packages
from pyir.inference.config import Config, PrecisionType
from pyir.inference.predictor import DataType, Predictor, PredictorPool, Tensor, create_predictor

__all__ = [
    "Config",
    "DataType",
    "PrecisionType",
    "Predictor",
    "PredictorPool",
    "Tensor",
    "create_predictor",
    "register_paddlex",
]


def register_paddlex() -> None:
    """Let PaddleX's pipelines and models take `engine="pyir"`."""
    with needing_packages("pyir.register_paddlex", extra="paddlex"):
        from pyir.inference.paddlex import bind_models
    bind_models()
