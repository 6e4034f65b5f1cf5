"""Set up a virtual environment in .venv, then run the tests (`test`) or any winnow command (such as `demo`)."""

import os
import subprocess
import sys
import venv
from pathlib import Path

root = Path(__file__).resolve().parent
python = root / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
command, *arguments = sys.argv[1:] or ["--help"]

if not python.exists():
    venv.create(root / ".venv", with_pip=True)
package = f"{root}[test]" if command == "test" else str(root)
subprocess.run([python, "-m", "pip", "install", "--quiet", "--editable", package], check=True)
if command == "test":
    sys.exit(subprocess.call([python, "-m", "pytest", "-n", "auto", "--dist", "worksteal", *arguments], cwd=root))
sys.exit(subprocess.call([python, "-m", "winnow", command, *arguments]))
