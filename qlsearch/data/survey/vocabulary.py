"""What the usual column names mean."""

import re

from qlsearch.data.survey.names import words
from qlsearch.runtime.names import MAC

# For each role, its names without case, separators or unit. Where a file has several, the earliest wins.
ROLE_NAMES = {
    "bssid": "bssid mac macaddress macaddr apmac ap apid apname accesspoint beacon beaconid address ssid",
    "rssi": "rssi rss signal signalstrength signallevel strength dbm level",
    "x": "x posx xpos positionx xposition coordx xcoord coordinatex xcoordinate locx refx east easting",
    "y": "y posy ypos positiony yposition coordy ycoord coordinatey ycoordinate locy refy north northing",
    "longitude": "longitude lon lng long",
    "latitude": "latitude lat",
    "floor": "floor floorid floorno floornumber floorname storey story level",
    "height": "z posz zpos positionz coordz zcoord height elevation",
    "building": "building buildingid buildingno buildingname bldg site",
    "label": "label room roomid roomname roomno roomnumber location locationid loc class place zone area"
    " rp rpid referencepoint point pointid position target",
    "phone": "phone phoneid phonemodel device deviceid devicemodel devicename smartphone model user userid",
    "time": "timestamp datetime time ts unixtime epoch scantime date",
    "scan": "scan scanid scanno scannum scannumber scanindex fingerprint fingerprintid sample sampleid measurementid",
}
ROLES = (*ROLE_NAMES, "signal", "ignore")

UNITS_PER_METRE = {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 100.0, "mm": 1000.0, "ft": 1 / 0.3048}
PIXELS = ("px", "pixels")
_UNITS = {*UNITS_PER_METRE, *PIXELS, "dbm", "db", "deg", "degrees", "s", "ms", "utc"}

# Measurements that may lie in the range of dBm, or carry an AP's name, but are not its signal strength.
_OTHER_MEASUREMENT = re.compile(
    r"index|idx|unnamed|count|counter|seq|rtt|ftm|toa|tof|aoa|dist|distance|range|ranging|cm|mm|snr|noise|std|var"
    r"|freq|frequency|channel|tx|txpower|(acc|accel|gyro?|mag)[xyz]?|magnetic|magnetometer|accelerometer|gyroscope"
    r"|heading|azimuth|angle|orientation|yaw|pitch|roll|temp|temperature|pressure|alt|altitude|offset|gps"
)
_SIGNAL_WORDS = {"rss", "rssi", "dbm"}
_SUMMARY_WORDS = {"mean", "avg", "average", "median", "max", "min", "strongest", "best", *_SIGNAL_WORDS}
_AXIS_OR_METRES = re.compile(r"[\W_][xyzm]\W*$", re.I)
_NUMBERED_AP = re.compile(r"(w?ap|mac|bssid|i?beacon|ble|wifi|router)[\W_]*\d+", re.I)


def unit_of(name: str) -> str | None:
    """The `cm` of `x (cm)` or `x_cm`."""
    parts = words(name)
    return parts[-1] if len(parts) > 1 and parts[-1] in _UNITS else None


def bare_name(name: str) -> str:
    """The name as `ROLE_NAMES` spells it. One with digits, such as `ap1`, has no role."""
    if re.search(r"\d", name):
        return ""
    return "".join(words(name)[: -1 if unit_of(name) else None])


def role_of(name: str) -> str | None:
    bare = bare_name(name)
    return next((role for role, names in ROLE_NAMES.items() if bare in names.split()), None)


def names_a_signal(name: str) -> bool:
    return bool(MAC.search(name) or _NUMBERED_AP.fullmatch(name) or _SIGNAL_WORDS.intersection(words(name)))


def names_another_measurement(name: str) -> bool:
    is_summary = bool(bare_name(name)) and _SUMMARY_WORDS.issuperset(words(name))
    has_telling_word = any(_OTHER_MEASUREMENT.fullmatch(word) for word in words(MAC.sub(" ", name)))
    return is_summary or has_telling_word or bool(_AXIS_OR_METRES.search(name))
