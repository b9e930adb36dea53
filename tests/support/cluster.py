"""Runs MPI launchers and lttng-relayd in a private network namespace."""

import shutil
from pathlib import Path

import pytest

from support.cli import read_report
from support.namespaces import IsolatedHost
from support.paths import MOCK_ENV
from support.process import wait_until

CONTROL_PORT, DATA_PORT, LIVE_PORT = 25342, 25343, 25344
RELAY_URL = f"net://127.0.0.1:{CONTROL_PORT}:{DATA_PORT}"
OPEN_MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_if_base_do_not_resolve": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_dynamic_ipv4_ports": "26000-26099",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_port_min_v4": "27000",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "PMIX_MCA_gds": "hash",
}


class Cluster(IsolatedHost):
    def __init__(self):
        super().__init__()
        self.run("ip", "link", "set", "lo", "up")

    def run_mpi(self, *command, **options):
        if not shutil.which("mpirun"):
            pytest.skip("needs Open MPI")
        return self.run(*command, env=MOCK_ENV | OPEN_MPI_ENVIRONMENT, **options)

    def start_relay(self):
        ports = {"control": CONTROL_PORT, "data": DATA_PORT, "live": LIVE_PORT}
        urls = [f"--{name}-port=tcp://127.0.0.1:{port}" for name, port in ports.items()]
        relay = self.start("lttng-relayd", *urls, f"--output={Path('relay').resolve()}")
        wait_until(
            lambda: all(f":{port} " in self.run("ss", "-ltn").stdout for port in ports.values())
        )
        return relay


def make_slurm_environment(rank, size, step=0):
    variables = {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": size, "SLURM_STEP_ID": step}
    return (
        MOCK_ENV | {"SLURM_JOB_ID": "77"} | {name: str(value) for name, value in variables.items()}
    )


def make_torchrun_environment(rank, size):
    """With a static rendezvous, consecutive jobs have identical variables."""
    common = {"TORCHELASTIC_RUN_ID": "none", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29500"}
    return MOCK_ENV | common | {"RANK": str(rank), "WORLD_SIZE": str(size)}


def get_gemm_metric_by_rank(*directories, metric="calls"):
    rows = read_report(*directories, "--by=rank", "--where=@matmul")["rows"]
    return {row["rank"]: row[metric] for row in rows}
