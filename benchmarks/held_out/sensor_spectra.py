import sys

import numpy as np
from joblib import Parallel, delayed
from scipy import signal


def spectrum(sensor):
    trace = np.random.default_rng(sensor).normal(size=400_000)
    trace = signal.sosfiltfilt(signal.butter(6, 0.4, output="sos"), trace)
    return signal.welch(trace, nperseg=32768)[1]


spectra = Parallel(n_jobs=int(sys.argv[1]), prefer="threads")(delayed(spectrum)(s) for s in range(64))
table = np.column_stack(spectra)
np.savetxt("spectra.csv.gz", table, delimiter=",")
print(table.shape)
