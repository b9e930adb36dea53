"""Writes synthetic CTF traces whose timestamps the test controls."""

import struct
from pathlib import Path

METADATA_PREAMBLE = """/* CTF 1.8 */
typealias integer { size = 64; align = 8; signed = true; } := signed_t;
typealias integer { size = 64; align = 8; signed = false; } := unsigned_t;
typealias floating_point { exp_dig = 8; mant_dig = 24; align = 8; } := float_t;
trace { major = 1; minor = 8; byte_order = le; };
env { hostname = "%s"; };
clock { name = "monotonic"; freq = 1000000000; offset_s = 1700000000; };
typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := time_t;
stream { event.header := struct { unsigned_t id; time_t timestamp; }; };
"""
START_NS = 5_000_000_000  # the monotonic clock at the first event
GPU_WORK_NONE, GPU_WORK_QUEUED, GPU_WORK_CAPTURED = 1, 2, 3
SITE_ADDRESS = 0x1000


def declare_field(name, value):
    if isinstance(value, list):
        return f"unsigned_t _{name}_length; unsigned_t _{name}[_{name}_length];"
    kind = {int: "signed_t", float: "float_t", str: "string"}[type(value)]
    return f"{kind} _{name};"


def encode_field(value):
    if isinstance(value, list):
        return struct.pack(f"<{len(value) + 1}Q", len(value), *value)
    if isinstance(value, str):
        return (value or "-").encode(errors="surrogateescape") + b"\0"
    return struct.pack("<f" if isinstance(value, float) else "<q", value)


class TraceBuilder:
    """Builds one process's trace, and writes it on leaving a `with` block.

    Times are in nanoseconds from the first event.
    """

    def __init__(
        self, directory="blastrace.data", host="node", pid=100, lost_event_count=0, **process_fields
    ):
        self.directory, self.host, self.pid = Path(directory), host, pid
        self.lost_event_count = lost_event_count
        self.events = []
        self.event_classes = {}
        self.now_ns = self.last_call_id = self.event_count = 0
        defaults = {"format_version": 1, "process_id": 0, "rank": -1, "standin": 0}
        self.add_builtin_event(
            "process", 0, **defaults | {"command": "job", "gpus": "Made-up GPU"} | process_fields
        )
        self.add_builtin_event("count", 0, process_id=0, phase=0, events=0)

    def add_event(self, name, time_ns, stream=0, /, **fields):
        fields["pid"] = self.pid
        if name not in self.event_classes:
            self.event_classes[name] = (
                len(self.event_classes),
                " ".join(map(declare_field, fields, fields.values())),
            )
        header = struct.pack("<QQ", self.event_classes[name][0], START_NS + time_ns)
        self.events.append((time_ns, stream, header + b"".join(map(encode_field, fields.values()))))

    def add_builtin_event(self, kind, time_ns, /, **fields):
        self.add_event(f"blastrace:{kind}", time_ns, **fields)

    def add_call(self, function, host_ns=1000, gap_ns=1000, **fields):
        """Adds a call that starts gap_ns after the previous one returned. Returns its call_id."""
        self.now_ns += gap_ns + host_ns
        self.last_call_id += 1
        self.event_count += 1
        common = {"status": 0, "site": SITE_ADDRESS, "depth": 0, "tid": self.pid, "gpu_work": 0}
        provider = "cusolver" if function.startswith("cusolver") else "cublas"
        fields = common | {"stream": 7, "call_id": self.last_call_id, "host_ns": host_ns} | fields
        self.add_event(f"{provider}:{function}", self.now_ns, **fields)
        return self.last_call_id

    def add_gpu_time(
        self,
        call_id,
        gpu_ns,
        kernels=None,
        is_upper_bound=False,
        start_ns=None,
        delay_ns=1,
        replay=0,
    ):
        """Adds a gpu_time event on a second stream, delay_ns after the latest call returned.

        start_ns defaults to the time of that return. is_upper_bound selects the CUDA event method.
        """
        kernels = {} if is_upper_bound else kernels or {"gemm": gpu_ns}
        start_ns = START_NS + (self.now_ns if start_ns is None else start_ns)
        times = {"start_ns": start_ns, "gpu_ns": gpu_ns, "end_ns": start_ns + gpu_ns}
        location = {"device": 1, "stream": 7, "replay": replay, "method": int(is_upper_bound)}
        names = {"kernels": ";".join(kernels), "kernel_ns": list(kernels.values())}
        self.event_count += 1
        self.add_event(
            "blastrace:gpu_time",
            self.now_ns + delay_ns,
            1,
            call_id=call_id,
            **times | location | names,
        )

    def add_gemm(self, gpu_ns=None, m=100, n=200, k=50, beta=0.0, timing=None, **fields):
        """Adds an SGEMM. With gpu_ns, also calls add_gpu_time with the keywords in timing."""
        sizes = {"transa": 0, "transb": 0, "m": m, "n": n, "k": k, "lda": m, "ldb": k, "ldc": m}
        operands = {"A": 16, "B": 32, "C": 48, "alpha_value": 1.0, "beta_value": beta}
        work = {"gpu_work": 0 if gpu_ns is None else GPU_WORK_QUEUED}
        call_id = self.add_call("cublasSgemm_v2", **sizes | operands | work | fields)
        if gpu_ns is not None:
            self.add_gpu_time(call_id, gpu_ns, **timing or {})
        return call_id

    def add_axpy(self, gpu_ns, n=1000):
        call_id = self.add_call(
            "cublasSaxpy_v2", n=n, x=16, incx=1, y=32, incy=1, gpu_work=GPU_WORK_QUEUED
        )
        self.add_gpu_time(call_id, gpu_ns, {"axpy": gpu_ns})

    def add_potrf(self, info, delay_ns=1):
        call_id = self.add_call(
            "cusolverDnSpotrf", uplo=0, n=8, A=16, lda=8, devInfo=64, gpu_work=GPU_WORK_NONE
        )
        self.event_count += 1
        self.add_builtin_event(
            "dev_info", self.now_ns + delay_ns, call_id=call_id, info=info, index=0
        )

    def add_create_call(self, handle, function="cublasCreate_v2", device=None, **fields):
        if device is not None:
            self.add_device_state(device)
        self.add_call(function, handle=8, handle_value=handle, **fields)

    def add_device_state(self, device=0, error="", free_bytes=0, total_bytes=0):
        """Adds a device_state event for the next call."""
        self.event_count += 1
        sizes = {"free_bytes": free_bytes, "total_bytes": total_bytes}
        self.add_builtin_event(
            "device_state",
            self.now_ns,
            call_id=self.last_call_id + 1,
            device=device,
            error=error,
            **sizes,
        )

    def add_range_event(self, range_id, name="", tid=None):
        """Begins the NVTX range `range_id`, or ends it if `name` is empty."""
        self.now_ns += 10
        self.event_count += 1
        fields = {"begins": int(name != ""), "begin_ns": START_NS + self.now_ns, "name": name}
        self.add_builtin_event(
            "range", self.now_ns, tid=tid or self.pid, range_id=range_id, **fields
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.write()

    def write(self):
        end = max(time_ns for time_ns, _, _ in self.events) + 1
        self.add_builtin_event(
            "count", end, process_id=0, phase=2, events=self.event_count + self.lost_event_count
        )
        self.directory.mkdir(parents=True)
        classes = [
            f'event {{ name = "{name}"; id = {number}; fields := struct {{ {fields} }}; }};\n'
            for name, (number, fields) in self.event_classes.items()
        ]
        (self.directory / "metadata").write_text(METADATA_PREAMBLE % self.host + "".join(classes))
        self.events.sort(key=lambda event: event[0])
        for number in {stream for _, stream, _ in self.events}:
            events = (data for _, stream, data in self.events if stream == number)
            (self.directory / f"stream_{number}").write_bytes(b"".join(events))
