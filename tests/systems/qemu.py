"""Check cgroup v2 and Yama on Debian's kernel, in a QEMU guest that has no network.

Usage: python tests/systems/qemu.py [CHECK...]

It needs Debian's qemu-system-x86, busybox-static and kmod on x86-64, and no root. The first run downloads the
kernel's package and unpacks it in `.qemu` at the top of the repository. The guest sees /usr, this Python and
the repository, all read-only. Its processor is emulated, so it says nothing about speed.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNEL = ROOT / ".qemu"
MODULES = ["virtio_pci", "9pnet_virtio", "9p"]
INIT = """#!/busybox sh
/busybox mkdir -p /proc /sys /dev /tmp /etc
/busybox chmod 1777 /tmp
/busybox chmod 755 / /root  # under which this Python may be
for name in bin sbin lib lib64; do /busybox ln -s usr/$name /$name; done
/busybox mount -t proc proc /proc
/busybox mount -t sysfs sys /sys
/busybox mount -t devtmpfs dev /dev
/busybox mount -t cgroup2 cgroup2 /sys/fs/cgroup
/busybox mkdir /dev/shm
/busybox mount -t tmpfs shm /dev/shm
echo user:x:1000:1000::/tmp:/bin/sh > /etc/passwd
for module in /modules/*; do /busybox insmod $module; done
{mounts}
cd /tmp
PATH=/usr/bin {command}
/busybox poweroff -f
"""
MOUNT = "/busybox mkdir -p {0}; /busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 share{1} {0}"


def fetch_kernel():
    if not KERNEL.exists():
        depends = subprocess.check_output(["apt-cache", "depends", "linux-image-amd64"], text=True)
        with tempfile.TemporaryDirectory(dir=ROOT) as folder:
            package = re.search(r"linux-image-\d\S+", depends)[0]
            subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
            subprocess.run(["dpkg", "-x", next(Path(folder).glob("*.deb")), f"{folder}/files"], check=True)
            Path(folder, "files").rename(KERNEL)
    return next(KERNEL.glob("boot/vmlinuz-*"))


def module_files(name, found):
    """Add a module to `found`, after those that it needs."""
    file = next(path for path in KERNEL.rglob("*.ko*") if path.name.split(".")[0].replace("-", "_") == name)
    needs = subprocess.check_output(["/sbin/modinfo", "-F", "depends", file], text=True).strip()
    for needed in filter(None, needs.split(",")):
        module_files(needed.replace("-", "_"), found)
    found[name] = file


def shared_folders():
    wanted = {Path(path).resolve() for path in ("/usr", ROOT, sys.base_prefix, sys.prefix, *sys.path)}
    return sorted(path for path in wanted if path.is_dir() and not wanted & set(path.parents))


def build_initrd(folder, shares, command):
    (tree := folder / "tree").joinpath("modules").mkdir(parents=True)
    shutil.copy(busybox := shutil.which("busybox"), tree)
    found = {}
    for name in MODULES:
        module_files(name, found)
    for number, file in enumerate(found.values()):
        shutil.copy(file, tree / "modules" / f"{number:02}-{file.name}")
    mounts = "\n".join(MOUNT.format(shlex.quote(str(path)), n) for n, path in enumerate(shares))
    (tree / "init").write_text(INIT.format(mounts=mounts, command=shlex.join(command)))
    (tree / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*"))).encode()
    archive = subprocess.run(
        [busybox, "cpio", "-o", "-H", "newc"], cwd=tree, input=names, capture_output=True, check=True
    )
    (folder / "initrd").write_bytes(archive.stdout)
    return folder / "initrd"


def main():
    kernel, shares = fetch_kernel(), shared_folders()
    checks = [sys.executable, os.fspath(Path(__file__).resolve().with_name("qemu_guest.py")), *sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        command = [
            *(
                "qemu-system-x86_64",
                "-accel",
                "tcg",
                "-cpu",
                "Nehalem",
                "-smp",
                "4,cores=2,threads=2",
                "-m",
                "1500",
            ),
            *("-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot"),
            *("-kernel", kernel, "-initrd", build_initrd(Path(folder), shares, checks)),
            *("-append", "console=ttyS0 loglevel=0 panic=-1 mitigations=off"),
        ]
        for number, path in enumerate(shares):
            options = f"mount_tag=share{number},security_model=none,readonly=on,multidevs=remap"
            command += ["-virtfs", f"local,path={path},{options}"]
        passed = False
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as guest:
            for line in guest.stdout:
                print(line, end="", flush=True)
                passed |= line.startswith("All checks passed")
    return not passed


if __name__ == "__main__":
    sys.exit(main())
