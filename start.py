"""Set judge-panel up in .venv, then run it or its tests. This needs nothing but Python 3.11 or later.

python start.py run tf1    any `judges` command
python start.py test       the tests; further arguments go to pytest
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"


def pip(*arguments: str) -> None:
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", *arguments], stdout=sys.stderr):
        sys.exit("The install failed; pip's message is above. Run the same command to try again.")


def install(extra: str) -> None:
    """Install once for each state of pyproject.toml."""
    stamp = ENVIRONMENT / f"installed-{extra}"
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a few minutes, once.", file=sys.stderr, flush=True)
    if not list(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip("--editable", f"{ROOT}[{extra}]")
    if extra == "dev":  # a test oracle that pins a scipy older than ours, and works without it
        pip("--no-deps", "irrCAC==0.4.4")
        # inspect-ai would lower boto3, fsspec and python-dateutil under every other test, so it has its own folder.
        pip("--upgrade", "--target", str(ENVIRONMENT / "inspect-ai"), "inspect-ai==0.3.298")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything checks the version
        sys.exit("judge-panel needs Python 3.11 or later.")
    testing = arguments[:1] == ["test"]
    install("dev" if testing else "local")
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the command too, and it stops cleanly
    if testing:
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    hints = {"JUDGES_COMMAND": f"python {sys.argv[0]}"}
    return subprocess.call([PROGRAMS / "judges", *(arguments or ["--help"])], env=os.environ | hints)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
