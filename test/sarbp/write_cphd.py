"""Writes a synthetic CPHD file with sarkit: the metadata of an example XML file, and the echoes of point targets.

What the file holds goes to standard output as JSON, for the test that images it.
"""

import argparse
import json
from typing import Any

import lxml.etree
import numpy as np
import sarkit.cphd as skcphd

LIGHT_SPEED = 299792458.0
OVERSAMPLING = 1.25
GUARD_SAMPLES = 6
TARGETS = [(0.013, -0.021), (0.55, 0.31), (-0.37, 0.62)]  # in half sides of the image area


class Xml:
    """A CPHD XML file, whose elements are named without their namespace."""

    def __init__(self, path: str) -> None:
        self.tree = lxml.etree.parse(path)

    def find(self, path: str) -> Any:
        return self.tree.find("/".join("{*}" + name for name in path.split("/")))

    def get(self, path: str) -> Any:
        return skcphd.XmlHelper(self.tree).load_elem(self.find(path))

    def set(self, path: str, value: Any) -> None:
        skcphd.XmlHelper(self.tree).set_elem(self.find(path), value)

    def remove(self, path: str) -> None:
        element = self.find(path)
        element.getparent().remove(element)


def shrink_area(xml: Xml, half_side: float) -> None:
    for area in ("SceneCoordinates/ImageArea", "Channel/Parameters/ImageArea"):
        xml.set(f"{area}/X1Y1", [-half_side, -half_side])
        xml.set(f"{area}/X2Y2", [half_side, half_side])
        xml.remove(f"{area}/Polygon")


def add_options(xml: Xml, options: argparse.Namespace) -> None:
    root = skcphd.ElementWrapper(xml.tree.getroot())
    xml.set("Data/SignalArrayFormat", options.format)
    xml.find("Global/SGN").text = f"{options.sign:+d}"
    if options.format != "CF8":
        record_bytes = xml.get("Data/NumBytesPVP")
        root["PVP"]["AmpSF"] = {"Offset": record_bytes // 8, "Size": 1, "dtype": np.dtype("f8")}
        xml.set("Data/NumBytesPVP", record_bytes + 8)
    if options.constant_height:
        xml.remove("SceneCoordinates/ReferenceSurface/Planar")
        root["SceneCoordinates"]["ReferenceSurface"]["HAE"] = {"uIAXLL": [-1.5e-7, -5e-8], "uIAYLL": [-5e-8, 1.5e-7]}
    while xml.find("Data/SupportArray") is not None:
        xml.remove("Data/SupportArray")
    xml.set("Data/NumSupportArrays", 0)


def path_by(point: Any, pvp: Any) -> Any:
    return np.linalg.norm(pvp["TxPos"] - point, axis=1) + np.linalg.norm(pvp["RcvPos"] - point, axis=1)


def parameters(xml: Xml, options: argparse.Namespace, vectors: int, samples: int) -> Any:
    """The example's one or two satellites in straight flight."""
    pvp = np.zeros(vectors, skcphd.get_pvp_dtype(xml.tree))
    progress = np.linspace(-0.5, 0.5, vectors)
    duration = xml.get("Global/Timeline/TxTime2")
    bistatic = xml.get("CollectionID/CollectType") == "BISTATIC"
    for side in ("Tx", "Rcv"):
        platform = "ReferenceGeometry/" + (f"Bistatic/{side}Platform/" if bistatic else "Monostatic/ARP")
        pvp[f"{side}Vel"] = xml.get(platform + "Vel")
        pvp[f"{side}Pos"] = xml.get(platform + "Pos") + duration * progress[:, None] * pvp[f"{side}Vel"]
    pvp["TxTime"] = duration * (progress + 0.5)
    pvp["SRPPos"] = skcphd.iac_to_ecf(xml.tree, np.outer(progress, [4, 30] if options.wander else [0, 0]))
    travel = path_by(pvp["SRPPos"], pvp) / LIGHT_SPEED
    pvp["RcvTime"] = pvp["TxTime"] + travel
    pvp["RcvPos"] += travel[:, None] * pvp["RcvVel"]

    step = xml.get("Channel/Parameters/FxBW") / samples * (1 + options.wander * 0.02 * progress)
    center = xml.get("Channel/Parameters/FxC") + options.wander * 2.5 * step * np.sin(30 * progress)
    pvp["SCSS"] = step
    pvp["FX1"] = center - (samples - 1) / 2 * step
    pvp["FX2"] = center + (samples - 1) / 2 * step
    pvp["SC0"] = pvp["FX1"] - GUARD_SAMPLES * step
    pvp["TOA2"] = 0.5 / OVERSAMPLING / step
    pvp["TOA1"] = -pvp["TOA2"]
    pvp["SIGNAL"] = 1
    return pvp


def echoes(pvp: Any, targets: Any, samples: int, sign: int) -> Any:
    frequencies = pvp["SC0"][:, None] + np.outer(pvp["SCSS"], GUARD_SAMPLES + np.arange(samples))
    delays = [(path_by(target, pvp) - path_by(pvp["SRPPos"], pvp)) / LIGHT_SPEED for target in targets]
    signal = sum(np.exp(sign * 2j * np.pi * frequencies * delay[:, None]) for delay in delays)
    return np.pad(signal, ((0, 0), (GUARD_SAMPLES, GUARD_SAMPLES)))


def encode(signal: Any, pvp: Any, sample_format: str) -> Any:
    """Sets AmpSF for integer formats."""
    dtype = skcphd.binary_format_string_to_dtype(sample_format)
    if sample_format == "CF8":
        return signal.astype(dtype)
    pvp["AmpSF"] = np.abs(signal).max() / np.iinfo(dtype["real"]).max * (1 + np.arange(len(pvp)) % 3)
    scaled = np.round(signal / pvp["AmpSF"][:, None])
    stored = np.zeros(signal.shape, dtype)
    stored["real"], stored["imag"] = scaled.real, scaled.imag
    return stored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xml")
    parser.add_argument("output")
    parser.add_argument("--format", choices=["CF8", "CI4", "CI2"], default="CF8")
    parser.add_argument("--sign", type=int, choices=[-1, 1], default=-1)
    parser.add_argument("--half-side", type=float, default=50, help="of the image area, in metres")
    parser.add_argument("--wander", action="store_true", help="vary SC0, SCSS and SRPPos, and lose a vector")
    parser.add_argument("--constant-height", action="store_true", help="use an HAE reference surface")
    options = parser.parse_args()

    xml = Xml(options.xml)
    vectors, samples = round(4 * options.half_side), round(2.4 * options.half_side)
    xml.set("Data/Channel/NumVectors", vectors)
    xml.set("Data/Channel/NumSamples", samples + 2 * GUARD_SAMPLES)
    xml.set("Channel/Parameters/RefVectorIndex", vectors // 2)
    shrink_area(xml, options.half_side)
    add_options(xml, options)
    schema = skcphd.VERSION_INFO[lxml.etree.QName(xml.tree.getroot()).namespace]["schema"]
    lxml.etree.XMLSchema(file=str(schema)).assertValid(xml.tree)

    pvp = parameters(xml, options, vectors, samples)
    targets = skcphd.iac_to_ecf(xml.tree, options.half_side * np.array(TARGETS))
    corners = skcphd.iac_to_ecf(xml.tree, options.half_side * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]))
    signal = echoes(pvp, targets, samples, options.sign)
    if options.wander:
        pvp["SIGNAL"][vectors // 3] = signal[vectors // 3] = 0
    stored = encode(signal, pvp, options.format)

    channel = xml.get("Data/Channel/Identifier")
    with open(options.output, "wb") as file, skcphd.Writer(file, skcphd.Metadata(xmltree=xml.tree)) as writer:
        writer.write_signal(channel, stored)
        writer.write_pvp(channel, pvp)
    middle, duration = xml.get("Dwell/CODTime/CODTimePoly").item(), xml.get("Dwell/DwellTime/DwellTimePoly").item()
    pvp = pvp[np.abs(skcphd.compute_t_ref_from_pvps(pvp) - middle) <= duration / 2]
    truth = {
        "center_frequency": xml.get("Channel/Parameters/FxC"),
        "bandwidth": xml.get("Channel/Parameters/FxBW"),
        "spacing": min(
            xml.get("SceneCoordinates/ImageGrid/IAXExtent/LineSpacing"),
            xml.get("SceneCoordinates/ImageGrid/IAYExtent/SampleSpacing"),
        ),
        "transmitters": pvp["TxPos"].tolist(),
        "receivers": pvp["RcvPos"].tolist(),
        "targets": targets.tolist(),
        "corners": corners.tolist(),
    }
    print(json.dumps(truth))


if __name__ == "__main__":
    main()
