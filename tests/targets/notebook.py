"""Drives a real Jupyter kernel. Cells 2 to 4 show an array of 24 MiB, which only IPython's history then keeps."""
import time

from jupyter_client.manager import start_new_kernel

CELLS = ["import numpy as np"] + ["np.ones(3 << 20)"] * 3 + [
    "np.ones(10 << 20).sum()",
    "password = 'hunter2hunter2'",
    "print(sorted(name for name in dir() if 'tidemark' in name.lower()))",
]

manager, client = start_new_kernel(kernel_name="python3")
for cell in CELLS:
    client.execute_interactive(cell, output_hook=lambda message: print(message["content"].get("text", ""), end=""))
    time.sleep(0.3)
time.sleep(3)
manager.shutdown_kernel()
