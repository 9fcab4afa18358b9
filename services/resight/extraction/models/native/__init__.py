"""DINOv2's tower as numba kernels, for processors with AVX-512 VNNI.

It takes 60% of onnxruntime's time, as each step works on what the last one left in the cache. It is
also nearer to the model in floats, as each token is quantized on a scale of its own.
"""
