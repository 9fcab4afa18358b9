"""The back end for processors with AVX2: numba kernels, which take two thirds of onnxruntime's time.

It is also nearer to the model in floats, as each token is quantized on a scale of its own.
"""
