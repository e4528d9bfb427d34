import subprocess

for level in range(1, 10):
    subprocess.run(["bzip2", f"-{level}", "-c", "tenth.txt", "short.txt"], stdout=subprocess.DEVNULL)
