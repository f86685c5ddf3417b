"""CiA 402 drives on one bus. They do nothing until they have been configured, like real ones."""

from jounce.drivers.cia402 import words
from jounce.drivers.cia402.commissioning import RECEIVED, SENT
from jounce.drivers.cia402.spec import Cia402Spec
from jounce.drivers.cia402.words import PDO, SDO, Control, DriveState, Object, Service
from jounce.drivers.emulators.device import MotionEmulator, Servo
from jounce.drivers.interface import CanFrame, Wiring

HEARTBEAT_LOST, OVER_CURRENT = 0x8130, 0x2310
READ_ONLY, WRONG_LENGTH = 0x06010002, 0x06070010
RATED_SPEED, RATED_ACCELERATION = 1.0, 20.0  # m/s and m/s^2, until it is told less

_SIZES = {command: size for size, command in words.SDO_WRITE.items()}
_POWERED = (DriveState.ENABLED, DriveState.QUICK_STOPPING, DriveState.REACTING_TO_FAULT)
_TRANSITIONS: dict[tuple[DriveState, int], DriveState] = {
    (DriveState.DISABLED, Control.SHUT_DOWN): DriveState.READY,
    (DriveState.READY, Control.SWITCH_ON): DriveState.SWITCHED_ON,
    (DriveState.READY, Control.DISABLE_VOLTAGE): DriveState.DISABLED,
    (DriveState.READY, Control.QUICK_STOP): DriveState.DISABLED,
    (DriveState.SWITCHED_ON, Control.ENABLE): DriveState.ENABLED,
    (DriveState.SWITCHED_ON, Control.SHUT_DOWN): DriveState.READY,
    (DriveState.SWITCHED_ON, Control.DISABLE_VOLTAGE): DriveState.DISABLED,
    (DriveState.SWITCHED_ON, Control.QUICK_STOP): DriveState.DISABLED,
    (DriveState.ENABLED, Control.SWITCH_ON): DriveState.SWITCHED_ON,
    (DriveState.ENABLED, Control.SHUT_DOWN): DriveState.READY,
    (DriveState.ENABLED, Control.DISABLE_VOLTAGE): DriveState.DISABLED,
    (DriveState.ENABLED, Control.QUICK_STOP): DriveState.QUICK_STOPPING,
    (DriveState.QUICK_STOPPING, Control.DISABLE_VOLTAGE): DriveState.DISABLED,
    (DriveState.FAULT, Control.RESET_FAULT): DriveState.DISABLED,
}


class Dictionary:
    """A drive's objects: those of its EDS, or with none, any at all."""

    def __init__(self, spec: Cia402Spec) -> None:
        self._sheet = spec.sheet
        self.values = {words.DEVICE_TYPE[:2]: words.PROFILE, words.SUPPORTED_MODES[:2]: 0xA1}
        if self._sheet:
            self.values |= {at: entry.default or 0 for at, entry in self._sheet.entries.items()}

    def __getitem__(self, place: Object) -> int:
        return self.values.get(place[:2], 0)

    def serve(self, request: bytes) -> bytes:
        kind, address, sub_index, value = SDO.unpack(request)
        entry, refusal = self._sheet and self._sheet.entries.get((address, sub_index)), 0
        if (self._sheet and not entry) or kind not in (*_SIZES, words.SDO_READ):
            refusal = words.NO_SUCH_OBJECT
        elif kind == words.SDO_READ:
            stored = self.values.get((address, sub_index), 0) % 2**32
            return SDO.pack(words.SDO_READ | words.SDO_EXPEDITED, address, sub_index, stored)
        elif entry and not entry.is_writable:
            refusal = READ_ONLY
        elif entry and entry.place.size != _SIZES[kind]:
            refusal = WRONG_LENGTH
        else:
            self.values[address, sub_index] = value
            self.values[words.MODE_IN_FORCE[:2]] = self[words.MODE]
        return SDO.pack(
            words.SDO_ABORT if refusal else words.SDO_WRITTEN, address, sub_index, refusal
        )

    def mapped(self, settings: int) -> list[int]:
        table = settings + words.MAPPING_OFFSET
        return [self[Object(table, n + 1, 4)] for n in range(self[Object(table, 0, 1)])]


class Drive:
    def __init__(self, node: int, servo: Servo, spec: Cia402Spec, wiring: Wiring) -> None:
        self.node, self.servo = node, servo
        self.will_enable, self.units = True, spec.units
        self.is_broken = False  # so that its fault cannot be reset
        self._spec, self._wiring = spec, wiring
        self.reboot()

    def reboot(self) -> None:
        self.state, self.dictionary = DriveState.DISABLED, Dictionary(self._spec)
        self.is_homed = self._is_seeking = False
        self._zero = self.servo.position if self._spec.homing else self._spec.zero
        self._reset_communication()

    def _reset_communication(self) -> None:
        self.unsent = [CanFrame(Service.HEARTBEAT + self.node, words.BOOT_UP)]
        self._is_operational = False
        self._pending: bytes | None = None  # the RPDO, which acts at the next SYNC
        self._watched_until: float | None = None  # the consumer arms at the first heartbeat

    def fail(self, code: int) -> None:
        self.state = DriveState.REACTING_TO_FAULT if self.is_powered else DriveState.FAULT
        self._announce(code)

    def _announce(self, code: int) -> None:
        self.unsent.append(CanFrame(Service.EMERGENCY + self.node, words.EMERGENCY.pack(code, 1)))

    @property
    def is_powered(self) -> bool:
        return self.state in _POWERED

    @property
    def is_following(self) -> bool:
        return self.state == DriveState.ENABLED and self._mode == words.CYCLIC_POSITION

    def on_network_command(self, command: int) -> None:
        if command == words.NMT_RESET_COMMUNICATION:
            self._reset_communication()
        elif command == words.NMT_START:
            self._is_operational = all(
                self.dictionary.mapped(settings) == [place.mapping for place in places]
                for settings, places in [
                    (words.RPDO_SETTINGS, SENT),
                    (words.TPDO_SETTINGS, RECEIVED),
                ]
            )
            self.servo.max_speed = self._si(words.MAX_SPEED, 1) or RATED_SPEED
            self.servo.max_acceleration = self._si(words.MAX_ACCELERATION, 2) or RATED_ACCELERATION

    def on_request(self, service: int, data: bytes) -> list[CanFrame]:
        if service == Service.RPDO and len(data) == PDO.size:
            self._pending = data
        elif service == Service.SDO_REQUEST and len(data) == SDO.size:
            return [CanFrame(Service.SDO_REPLY + self.node, self.dictionary.serve(data))]
        return []

    def on_heartbeat(self, node: int, now: float) -> None:
        producer, milliseconds = divmod(self.dictionary[words.HEARTBEAT_CONSUMER], 1 << 16)
        if producer == node:
            self._watched_until = now + milliseconds / 1000

    def on_sync(self, may_enable: bool) -> list[CanFrame]:
        if not self._is_operational:
            return []
        scale = self._spec.counts_per_metre
        if self._pending:
            control, counts = PDO.unpack(self._pending)
            is_seeking = control == Control.HOME
            self.is_homed &= self._is_seeking or not is_seeking  # it starts afresh on the edge
            self._pending, self._is_seeking = None, is_seeking
            self._obey(control, may_enable and self.will_enable)
            if self.is_following:
                self.servo.aim(counts / scale + self._zero, self._wiring.period)
        status = self.state.value[1] | words.HOMED * (self.is_homed and self._mode == words.HOMING)
        counts = round((self.servo.position - self._zero) * scale)
        return [CanFrame(Service.TPDO + self.node, PDO.pack(status, counts))]

    def _obey(self, control: int, may_enable: bool) -> None:
        state = _TRANSITIONS.get((self.state, control), self.state)
        if state == DriveState.QUICK_STOPPING and control == Control.ENABLE and self._holds:
            state = DriveState.ENABLED  # the trap in the profile
        is_refused = self.is_broken or (state == DriveState.ENABLED and not may_enable)
        self.state = self.state if is_refused else state

    def advance(self, has_power: bool, now: float) -> None:
        """Only while it is powered."""
        if self.state == DriveState.ENABLED:
            if self._watched_until is not None and now > self._watched_until:
                self._lose_controller()
            elif not has_power:
                self.state = DriveState.QUICK_STOPPING
        if self.is_following:
            self.servo.follow()
        elif self.state == DriveState.ENABLED and self._is_seeking and not self.is_homed:
            self._seek()
        else:
            self.servo.brake(self._si(words.QUICK_STOP_DECELERATION, 2))
        if self.servo.is_still and self.state == DriveState.REACTING_TO_FAULT:
            self.state = DriveState.FAULT
        elif self.servo.is_still and self.state == DriveState.QUICK_STOPPING:
            self.state = self.state if self._holds and has_power else DriveState.DISABLED

    def _lose_controller(self) -> None:
        if self.dictionary[words.ON_LOST_CONNECTION] == words.QUICK_STOP_WHEN_LOST:
            self.state = DriveState.QUICK_STOPPING
            self._announce(HEARTBEAT_LOST)
        else:
            self.fail(HEARTBEAT_LOST)

    def _seek(self) -> None:
        home = self._spec.zero
        self.servo.settle(home, self._si(words.SWITCH_SPEED, 1))
        if abs(self.servo.position - home) < 1e-4:
            self.is_homed, self._zero = True, home

    @property
    def _mode(self) -> int:
        return self.dictionary[words.MODE]

    @property
    def _holds(self) -> bool:
        return self.dictionary[words.QUICK_STOP_OPTION] > 4

    def _si(self, place: Object, order: int) -> float:
        return self.dictionary[place] * self.units[order]


class Cia402Emulator(MotionEmulator):
    def __init__(self, spec: Cia402Spec, wiring: Wiring) -> None:
        super().__init__(wiring)
        pairs = zip(spec.nodes, self.servos, strict=True)
        self.drives = [Drive(node, servo, spec, wiring) for node, servo in pairs]
        self.weakest = self.drives[len(self.drives) // 2]  # the one that faults are given to
        self._by_node = {drive.node: drive for drive in self.drives}

    @property
    def is_enabled(self) -> bool:
        return self.enabled_parts > 0

    @property
    def enabled_parts(self) -> int:
        return sum(drive.state is DriveState.ENABLED for drive in self.drives)

    def receive(self, message: CanFrame, now: float) -> list[CanFrame]:
        service, node = message.id & ~0x7F, message.id & 0x7F
        if message.id == Service.SYNC:
            return self._synchronise(now)
        if message.id == Service.NMT and len(message.data) == 2:
            for drive in self.drives:
                if message.data[1] in (0, drive.node):
                    drive.on_network_command(message.data[0])
        elif service == Service.HEARTBEAT:
            for drive in self.drives:
                drive.on_heartbeat(node, now)
        elif node in self._by_node:
            return self._by_node[node].on_request(service, message.data)
        return []

    def _synchronise(self, now: float) -> list[CanFrame]:
        replies = []
        for drive in self.drives:
            replies += drive.on_sync(self.has_power and (self.will_enable or drive != self.weakest))
        if all(drive.is_following for drive in self.drives):
            self.witness.see([servo.target for servo in self.servos], now)
        return replies

    def advance(self, now: float) -> list[CanFrame]:
        frames: list[CanFrame] = []
        for drive in self.drives:
            if drive.is_powered:
                drive.advance(self.has_power, now)
            else:
                self.let_go(drive.servo)
            if drive.unsent:
                frames, drive.unsent = frames + drive.unsent, []
        return frames

    def break_down(self) -> None:
        self.weakest.fail(OVER_CURRENT)

    def reboot(self) -> None:
        self.weakest.reboot()
