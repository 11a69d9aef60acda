import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from cobs import cobs

from uwsim.hardware.bravo.codec import MAX_PAYLOAD, Decoder, Packet, crc, encode, floats, to_floats
from uwsim.hardware.bravo.protocol import flag_names

CASES = json.loads(Path(__file__).with_name("bravo_frames.json").read_text())
unhex = bytes.fromhex


def packet_of(case):
    return Packet(case["device_id"], case["packet_id"], unhex(case["payload_hex"]))


def random_packets(random, count):
    sizes = random.integers(MAX_PAYLOAD + 1, size=count)
    payloads = [random.integers(256, size=n) * (random.random(n) < 0.7) for n in sizes]
    return [Packet(*random.bytes(2), bytes(payload.tolist())) for payload in payloads]


def fed_in_pieces(decoder, data, random):
    cuts = [0, *np.sort(random.integers(len(data), size=random.integers(len(data)))), len(data)]
    return [p for i in range(len(cuts) - 1) for p in decoder.feed(data[cuts[i] : cuts[i + 1]])]


def test_the_crc_and_the_stuffing_give_the_known_values():
    for case in CASES["crc"]["checks"]:
        assert crc(unhex(case["input_hex"])) == case["crc"]
    for case in CASES["cobs_only"]:
        assert cobs.encode(unhex(case["input_hex"])).hex() == case["output_hex"]


def test_valid_frames_match_both_ways():
    assert len(CASES["valid"]) == 45
    for case in CASES["valid"]:
        packet = packet_of(case)
        assert encode(packet).hex() == case["frame_hex"], case["name"]
        assert Decoder().feed(unhex(case["frame_hex"])) == [packet], case["name"]
        if case["payload_type"] == "f32":
            assert floats(*case["values"]) == packet.payload
            assert list(to_floats(packet.payload)) == case["values"]


def test_invalid_frames_are_counted_and_dropped():
    for case in CASES["invalid"]:
        decoder = Decoder()
        assert (decoder.feed(unhex(case["frame_hex"])), decoder.damaged) == ([], 1), case["name"]


def test_streams_give_what_one_of_the_makers_decoders_does():
    for case in CASES["streams"]:
        decoder = Decoder()
        packets = [p for chunk in case["chunks_hex"] for p in decoder.feed(unhex(chunk))]
        known = [list(map(packet_of, case[key])) for key in ("current_decoder", "legacy_decoder")]
        assert packets in known, case["name"]


def test_long_payloads_are_refused_both_ways():
    for case in CASES["size_limits"]:
        payload = bytes(i % 255 + 1 for i in range(case["payload_length"]))
        with pytest.raises(ValueError, match="58 bytes"):
            encode(Packet(case["device_id"], case["packet_id"], payload))
        assert Decoder().feed(unhex(case["legacy_encoder_frame_hex"] or "")) == []


def test_frames_with_an_option_byte_decode():
    for case in CASES["extended"]:
        assert Decoder().feed(unhex(case["frame_hex"])) == [packet_of(case["current_decoder"])]


def test_flags_have_their_names():
    (case,) = [case for case in CASES["valid"] if case["name"] == "status_faults"]
    names = flag_names(unhex(case["payload_hex"]))
    assert names == ["temperature high", "motor over-current", "supply low"]


@pytest.mark.parametrize("seed", range(5))
def test_split_and_joined_frames_all_arrive(seed):
    random, decoder = np.random.default_rng(seed), Decoder()
    packets = random_packets(random, 100)
    assert fed_in_pieces(decoder, b"".join(map(encode, packets)), random) == packets
    assert decoder.damaged == 0


@pytest.mark.parametrize("seed", range(5))
def test_damage_costs_only_its_own_frame(seed):
    random, decoder = np.random.default_rng(seed), Decoder()
    packets, slipped = random_packets(random, 400), 0
    for victim, following in zip(packets[::2], packets[1::2], strict=True):
        frame = bytearray(encode(victim))
        place = random.integers(len(frame) - 1)
        changed = [frame[place] ^ int(random.integers(1, 256))]
        frame[place : place + 1] = [changed, [], [*changed, frame[place]]][random.integers(3)]
        *others, last = fed_in_pieces(decoder, bytes(frame) + encode(following), random)
        assert last == following
        slipped += sum(other != victim for other in others)
    assert slipped <= 2  # Eight bits of CRC cannot catch everything.
    assert decoder.damaged >= 190


def test_endless_garbage_takes_no_memory_and_is_one_damaged_frame():
    decoder, packet = Decoder(), Packet(1, 3, floats(4.0))
    tracemalloc.start()
    for _ in range(2000):
        assert decoder.feed(b"\x55" * 1000) == []
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000
    assert (decoder.feed(b"\0" + encode(packet)), decoder.damaged) == ([packet], 1)
