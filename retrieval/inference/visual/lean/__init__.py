"""The default SigLIP 2 on a CPU: without torch, and with nothing to convert beforehand.

ONNX Runtime runs it a layer at a time, on graphs that are written here from the published weights.
"""
