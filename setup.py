"""Has CMake build the wheel's compiled parts, in the folder of `./dev build` so that nothing is compiled twice."""
import os
import re
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PROGRAM = "build/bin/ringside"


def run(*words: object) -> None:
    subprocess.run([str(word) for word in words], check=True)


class BuildWithCMake(build_ext):
    def run(self) -> None:
        package = Path(self.get_ext_fullpath("ringside._core")).resolve().parent
        run("cmake", "--preset", "release", "-DRINGSIDE_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}")
        run("cmake", "--build", "build", "--parallel", len(os.sched_getaffinity(0)), "--target", "ringside", "_core")
        run("cmake", "--install", "build", "--component", "python", "--strip", "--prefix", package.parent)
        stubs = subprocess.check_output([sys.executable, "-B", "-m", "ringside._stubs"], cwd=package.parent)
        (package / "__init__.pyi").write_bytes(stubs)


os.makedirs("build/python", exist_ok=True)
setup(version=re.findall(r"project\(ringside VERSION ([\d.]+)", Path("CMakeLists.txt").read_text())[0],
      ext_modules=[Extension("ringside._core", sources=[])],
      # The static program itself, which starts sooner than a script would.
      data_files=[("bin", [PROGRAM])],
      cmdclass={"build_ext": BuildWithCMake},
      options={"build": {"build_base": "build/python"}, "egg_info": {"egg_base": "build/python"}})
