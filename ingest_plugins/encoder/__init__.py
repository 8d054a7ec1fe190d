"""Sentence encoders, run in int8 by ONNX Runtime."""

from ingest_plugins.encoder.encoder import Encoder, load_encoder
from ingest_plugins.encoder.pins import ENGLISH, MULTILINGUAL, Pin, pin_of

__all__ = ["ENGLISH", "MULTILINGUAL", "Encoder", "Pin", "load_encoder", "pin_of"]
