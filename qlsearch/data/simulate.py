"""A simulated campus, so that the first run needs no data. No figure from it says anything of a real site."""

import numpy as np

from qlsearch.data.samples import NOT_HEARD, Samples
from qlsearch.data.survey.reading import Reading

CORRIDOR_POINTS = {"north": 88, "east": 78, "south": 96, "west": 80}  # 342 in all, as in QuickLoc
APS_PER_BUILDING = 215  # 860 in all, which fill QuickLoc's 30 x 30 image
BURST_SCANS = 4
# name: (gain in dB, slope about -70 dBm, weakest signal heard)
PHONES = {"a": (0, 1.0, -90), "b": (-5, 0.9, -88), "c": (4, 1.1, -92), "d": (-2, 0.85, -85), "e": (2, 1.05, -87)}


def simulated_campus() -> Samples:
    """Log-distance path loss, shadowing that is smooth in space, fading per burst, and noise per scan."""
    random = np.random.default_rng(342)
    positions = np.concatenate([_corridor(count, index) for index, count in enumerate(CORRIDOR_POINTS.values())])
    buildings = np.repeat(list(CORRIDOR_POINTS), list(CORRIDOR_POINTS.values()))
    ap_buildings = np.repeat(list(CORRIDOR_POINTS), APS_PER_BUILDING)
    anchors = [random.choice(positions[buildings == name], APS_PER_BUILDING) for name in CORRIDOR_POINTS]
    aps = np.concatenate(anchors) + random.normal(0, 14, (len(ap_buildings), 2))

    distances = np.hypot(np.linalg.norm(positions[:, None] - aps, axis=2), 4)
    walls = random.uniform(0, 30, len(aps)) + 25 * (buildings[:, None] != ap_buildings)
    mean = -38 - 32 * np.log10(distances) - walls + _shadowing(positions, len(aps), random)

    scans = []
    for gain, slope, weakest in PHONES.values():
        burst = np.repeat(mean + random.normal(0, 4, mean.shape), BURST_SCANS, axis=0)
        heard = np.rint((burst + random.normal(0, 2, burst.shape) + 70) * slope - 70 + gain)
        scans.append(np.where((heard >= weakest) & (random.random(heard.shape) > 0.25), heard, NOT_HEARD))
    point_of = np.tile(np.repeat(np.arange(len(positions)), BURST_SCANS), len(PHONES))
    features = tuple(f"02:00:00:00:{index // 256:02x}:{index % 256:02x}" for index in range(len(aps)))
    return Samples(
        inputs=np.concatenate(scans).astype(np.float32),
        features=features,
        positions=positions[point_of],
        buildings=buildings[point_of],
        phones=np.repeat(list(PHONES), len(positions) * BURST_SCANS),
        reading=Reading(features=features, buildings=tuple(CORRIDOR_POINTS)).model_dump(mode="json"),
        notes=("This campus is simulated. Pass your own survey with --data FILE, or try --data uji.",),
    )


def _corridor(count: int, building: int) -> np.ndarray:
    """Points 1 m apart along an L."""
    walked, corner = np.arange(count), count * 3 // 5
    offset = 120.0 * np.array([building % 2, building // 2])
    return np.column_stack([np.minimum(walked, corner), np.maximum(walked - corner, 0)]) + offset


def _shadowing(positions: np.ndarray, ap_count: int, random: np.random.Generator) -> np.ndarray:
    """A Gaussian field of 6 dB for each AP, correlated over about 3 m."""
    waves = 128
    phases = positions @ random.normal(0, 1 / 3, (2, waves)) + random.uniform(0, 2 * np.pi, waves)
    return 6 * np.sqrt(2 / waves) * np.cos(phases) @ random.normal(size=(waves, ap_count))
