import gc
import os

# Two workers share two cores, where BLAS threads only wait for each other. NumPy reads this once.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# numba and JAX make millions of objects as they compile, and Python would keep looking them over.
gc.set_threshold(50_000)
