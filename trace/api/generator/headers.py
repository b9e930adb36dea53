"""Reads prototypes and enumerations from NVIDIA's headers, with CastXML."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from .exports import TRACED_PREFIXES
from .prototypes import CType, Enums, GeneratorError, Parameter, Prototype

# One translation unit cannot include both cublas.h and cublas_v2.h.
MODERN_HEADERS = ("cublas_v2.h", "cublasLt.h", "cublasXt.h", "cusolverDn.h")
LEGACY_HEADERS = ("cublas.h",)

# These two map CastXML's type names to ABI types.
FUNDAMENTAL_TYPES = {
    "void": "void",
    "char": "char",
    "signed char": "char",
    "int": "int32",
    "unsigned int": "uint32",
    "long int": "int64",
    "long long int": "int64",
    "long unsigned int": "uint64",
    "long long unsigned int": "uint64",
    "float": "float",
    "double": "double",
}
STRUCT_TYPES = {"float2": "complex32", "double2": "complex64", "__half": "half"}


class TranslationUnit:
    """The declarations of a source file that includes the given headers."""

    def __init__(self, headers: Sequence[str], include_directories: Sequence[Path]) -> None:
        with tempfile.TemporaryDirectory() as directory:
            source, output = Path(directory, "api.cpp"), Path(directory, "api.xml")
            source.write_text("".join(f"#include <{header}>\n" for header in headers))
            # The headers declare the half-precision functions only for C++.
            command = ["castxml", "-std=c++17", "-w", "--castxml-output=1", str(source)]
            command += [f"-I{include}" for include in include_directories] + ["-o", str(output)]
            subprocess.run(command, check=True)
            self.root = ElementTree.parse(output).getroot()
        self.elements_by_id = {element.attrib["id"]: element for element in self.root}
        self.enum_names_by_id = self._find_enum_names()

    def _get_inner_type(self, element: ElementTree.Element) -> ElementTree.Element:
        return self.elements_by_id[element.attrib["type"]]

    def _find_enum_names(self) -> dict[str, str]:
        """An anonymous enumeration gets the name of its first typedef."""
        names = {enum.attrib["id"]: enum.attrib["name"] for enum in self.root.iter("Enumeration")}
        for typedef in self.root.iter("Typedef"):
            target = self._get_inner_type(typedef)
            if target.tag == "ElaboratedType":
                target = self._get_inner_type(target)
            if names.get(target.attrib["id"]) == "":
                names[target.attrib["id"]] = typedef.attrib["name"]
        return names

    def get_enums(self) -> Enums:
        return {
            name: [
                (label.attrib["name"], int(label.attrib["init"]))
                for label in self.elements_by_id[enum_id]
            ]
            for enum_id, name in self.enum_names_by_id.items()
        }

    def _format_type(self, element: ElementTree.Element) -> str:
        if "name" in element.attrib:
            return element.attrib["name"]
        if "type" not in element.attrib:
            return "void"
        inner = self._format_type(self._get_inner_type(element))
        if element.tag == "PointerType":
            return f"{inner} *"
        return f"{inner} const" if element.get("const") else inner

    def _resolve_type(self, type_id: str) -> CType:
        element = self.elements_by_id[type_id]
        spelling = self._format_type(element)
        while element.tag in ("Typedef", "CvQualifiedType", "ElaboratedType"):
            element = self._get_inner_type(element)
        if element.tag == "PointerType":
            return CType("address", spelling, pointee=self._resolve_type(element.attrib["type"]))
        if element.tag == "Enumeration":
            return CType("int32", spelling, enum=self.enum_names_by_id[element.attrib["id"]])
        abi_types = FUNDAMENTAL_TYPES if element.tag == "FundamentalType" else STRUCT_TYPES
        return CType(abi_types.get(element.get("name", ""), "opaque"), spelling)

    def get_prototypes(self, legacy: bool) -> dict[str, Prototype]:
        prototypes = {}
        for function in self.root.iter("Function"):
            name = function.attrib["name"]
            if not name.startswith(TRACED_PREFIXES) or function.get("inline"):
                continue
            if function.find("Ellipsis") is not None:
                raise GeneratorError(f"{name} is variadic, so a wrapper cannot forward it")
            parameters = tuple(
                Parameter(
                    argument.get("name", f"arg{index}"), self._resolve_type(argument.attrib["type"])
                )
                for index, argument in enumerate(function.findall("Argument"))
            )
            result = self._resolve_type(function.attrib["returns"])
            prototypes[name] = Prototype(name, result, parameters, legacy)
        return prototypes


def read_headers(include_directories: Sequence[Path]) -> tuple[dict[str, Prototype], Enums]:
    modern = TranslationUnit(MODERN_HEADERS, include_directories)
    legacy = TranslationUnit(LEGACY_HEADERS, include_directories)
    prototypes = legacy.get_prototypes(legacy=True) | modern.get_prototypes(legacy=False)
    return prototypes, modern.get_enums()
