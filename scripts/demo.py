"""Run the demo from a fresh clone: `python scripts/demo.py`. It installs no PyTorch."""

from environment import prepare, run

if __name__ == "__main__":
    run(prepare("demo"), "-m", "askalike", "demo")
