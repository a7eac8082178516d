"""The model archive, its manifest, the registry of installed models and the ONNX session."""
