"""The events, fields, files and manifest keys of trace format 1."""

import json
import re
from pathlib import Path

import pytest
from support import fake_gpu
from support.cli import record_trace, run_blastrace
from support.paths import DEFAULT_TRACE, MOCK_ENV, SPY_ENV, make_client_argv
from support.process import run_process
from support.server_client import RecordedServer

# Their prototypes are identical in CUDA 12 and 13.
CALL_EVENTS = [
    "cublas:cublasAlloc",
    "cublas:cublasCreate_v2",
    "cublas:cublasGemmEx",
    "cublas:cublasLtMatmul",
    "cublas:cublasLtMatrixLayoutCreate",
    "cublas:cublasSasum",
    "cublas:cublasSdot_v2",
    "cublas:cublasSetStream_v2",
    "cublas:cublasSgemm",
    "cublas:cublasSgemm_v2",
    "cublas:cublasSgemm_v2_64",
    "cublas:cublasSgetrfBatched",
    "cublas:cublasZaxpy_v2",
    "cusolver:cusolverDnSpotrf",
    "cusolver:cusolverDnSpotrf_bufferSize",
    "cusolver:cusolverDnXgetrf",
]
# CUDA 12.0 does not declare the enum types of these.
FIELDS_WITH_OPTIONAL_LABELS = {"AscaleMode", "BscaleMode", "batchMode"}
EVENT_PATTERN = re.compile(
    r'^event \{\s*name = "([\w:]+)";.*?loglevel = (\d+);\s*fields := struct \{(.*?)^\t\};',
    re.MULTILINE | re.DOTALL,
)
FIELD_PATTERN = re.compile(
    r"(?:enum : )?(integer|floating_point|string)(?: \{(.*?)\})?(?: \{(.*?)\})?"
    r" _(\w+)(?:\[ _(\w+) \])?;",
    re.DOTALL,
)


def parse_field(match):
    """Returns the field's name, its type as text, and its enum labels with their values."""
    kind, attribute_text, label_text, name, length_field = match.groups("")
    attributes = dict(re.findall(r"(\w+) = (\w+);", attribute_text))
    if kind == "integer":
        kind = f"{'' if attributes['signed'] == '1' else 'u'}int{attributes['size']}"
        kind += " hex" if attributes["base"] == "16" else ""
    elif kind == "floating_point":
        kind = f"float{int(attributes['exp_dig']) + int(attributes['mant_dig'])}"
    kind += f"[{length_field}]" if length_field else ""
    labels = {label: int(value) for label, value in re.findall(r'"(\w+)" = (-?\d+)', label_text)}
    return name, f"enum {kind}" if labels else kind, labels


def read_event_classes(trace_directory=DEFAULT_TRACE):
    """Returns {event name: (log level, fields)} from the trace's CTF metadata."""
    event_classes = {}
    for path in Path(trace_directory).rglob("metadata"):
        metadata = run_process("babeltrace2", "--output-format=ctf-metadata", path.parent).stdout
        for name, log_level, body in EVENT_PATTERN.findall(metadata):
            fields = [parse_field(match) for match in FIELD_PATTERN.finditer(body)]
            assert len(fields) == len(re.findall(r"[\w\]];$", body, re.MULTILINE)), body
            event_classes[name] = log_level, fields
    return event_classes


def format_event_class(name, event_class, with_labels):
    log_level, fields = event_class
    yield f"{name} loglevel={log_level}"
    for field_name, field_type, labels in fields:
        if field_name in FIELDS_WITH_OPTIONAL_LABELS:
            field_type = field_type.removeprefix("enum ")
        label_texts = [f"{label}={value}" for label, value in labels.items() if with_labels]
        yield " ".join([f"  {field_name}:", field_type, *label_texts])


@pytest.fixture(scope="module")
def event_classes(tmp_path_factory):
    trace_directory = tmp_path_factory.mktemp("all_functions") / DEFAULT_TRACE
    record_trace(make_client_argv("all_functions"), "--all", "-o", trace_directory, env=SPY_ENV)
    return read_event_classes(trace_directory)


def test_blastrace_events(event_classes, assert_matches_golden):
    """A process declares all of these at startup, including those that it never emits."""
    lines = []
    for name in sorted(name for name in event_classes if name.startswith("blastrace:")):
        lines += format_event_class(name, event_classes[name], with_labels=True)
    assert_matches_golden("blastrace_events.txt", lines)


def test_call_events(event_classes, assert_matches_golden):
    lines = []
    for name in CALL_EVENTS:
        lines += format_event_class(name, event_classes[name], with_labels=False)
    assert_matches_golden("call_events.txt", lines)


def get_labels(event_class, field_name):
    return next(labels for name, _, labels in event_class[1] if name == field_name)


def test_gpu_work_labels(event_classes):
    labels = get_labels(event_classes["cublas:cublasSgemm_v2"], "gpu_work")
    assert labels == {"unmeasured": 0, "none": 1, "queued": 2, "captured": 3}


@pytest.mark.parametrize(
    ("event_name", "field_name", "label", "value"),
    [
        ("cublas:cublasSgemm_v2", "status", "NEVER_RETURNED", -1),
        ("cublas:cublasSgemm_v2", "status", "CUBLAS_STATUS_SUCCESS", 0),
        ("cublas:cublasSgemm_v2", "status", "CUBLAS_STATUS_EXECUTION_FAILED", 13),
        ("cublas:cublasSgemm_v2", "transa", "CUBLAS_OP_T", 1),
        ("cublas:cublasGemmEx", "Atype", "CUDA_R_16F", 2),
        ("cublas:cublasGemmEx", "computeType", "CUBLAS_COMPUTE_32F", 68),
        ("cublas:cublasLtMatmul", "epilogue", "CUBLASLT_EPILOGUE_BIAS", 4),
        ("cusolver:cusolverDnSpotrf", "status", "NEVER_RETURNED", -1),
        ("cusolver:cusolverDnSpotrf", "status", "CUSOLVER_STATUS_INVALID_VALUE", 3),
        ("cusolver:cusolverDnSpotrf", "uplo", "CUBLAS_FILL_MODE_UPPER", 1),
    ],
)
def test_library_enum_labels(event_classes, event_name, field_name, label, value):
    """The complete set of labels depends on the CUDA release."""
    assert get_labels(event_classes[event_name], field_name)[label] == value


def test_capture_event_has_the_fields_of_its_call_event(event_classes):
    fake_gpu.record_scenario("graph", 0, options=["--keep-last=4M"])
    _, fields = read_event_classes()["blastrace_capture:cublasSgemm_v2"]
    assert fields == event_classes["cublas:cublasSgemm_v2"][1]


def describe_trace_directory(title):
    """Returns its files, without process names and CPU numbers, and the keys of its JSON files."""
    lines = set()
    for path in Path(DEFAULT_TRACE).rglob("*"):
        name = re.sub(r"[^/]+-\d+-\d{8}-\d{6}", "PROCESS", str(path.relative_to(DEFAULT_TRACE)))
        name = re.sub(r"_\d+$", "_CPU", name)
        if path.suffix == ".json":
            content = json.loads(path.read_text())
            assert content["blastrace_format_version"] == 1
            keys = [*content, *(f"span.{key}" for key in content.get("span", {}))]
            lines.add(f"  {name}: {' '.join(sorted(keys))}")
        elif path.is_file() and path.suffix != ".idx":  # LTTng's index files are optional
            lines.add(f"  {name}")
    return [title, *sorted(lines)]


def test_directory_layout_and_manifest_keys(assert_matches_golden):
    lines = []
    record_trace(make_client_argv("calls", "mixed"))
    lines += describe_trace_directory("record")
    record_trace(make_client_argv("calls", "mixed"), "--keep-last=4M")
    lines += describe_trace_directory("record --keep-last, after a failed call")
    assert sorted(path.name for path in Path().iterdir()) == [DEFAULT_TRACE, f"{DEFAULT_TRACE}.1"]
    assert_matches_golden("trace_layout.txt", lines)


def test_job_layout_and_manifest_keys():
    rank_variables = {"RANK": "1", "WORLD_SIZE": "2"}
    record_trace(make_client_argv("calls", "gemms", 1), "--job=name", env=MOCK_ENV | rank_variables)
    marker = json.loads(Path(DEFAULT_TRACE, "blastrace-job.json").read_text())
    # The job's id is a hash of its name, on which all of its recordings must agree.
    assert marker == {"blastrace_format_version": 1, "job": "82a3537ff0db"}
    (manifest_path,) = Path(DEFAULT_TRACE).glob("*/blastrace.json")
    manifest = json.loads(manifest_path.read_text())
    assert (manifest["ranks"], manifest["world_size"]) == ([1], 2)


def test_control_commands_use_the_requests_directory():
    server = RecordedServer("--paused")
    assert Path(DEFAULT_TRACE, "requests").is_dir()
    run_blastrace("start")
    run_blastrace("stop")
    server.finish()
