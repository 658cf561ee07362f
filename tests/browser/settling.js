// Gives the page `settled(turn)`, which is true once all that was asked of the server is answered and drawn.
// The page itself cannot say so: between a click and the start of its run, it looks just as it does at rest.
(numbers) => {
  const SOON = 300; // ms: longer than any widget waits before it sends its value
  const ECHOES = 2;
  const UNDRAWN = "[data-testid=stSkeleton], [data-testid=stPendingSkeleton], [data-testid=stAppSkeleton]";
  const timers = new Set();
  let socket, turn, owedUntil = Infinity, running = false, transfers = 0, echoes = 0, listening = false;

  // One level of a protocol buffer, as {field number: a number or bytes}. Streamlit's have no other kind up here.
  function fields(bytes) {
    const found = {};
    let at = 0;
    const varint = () => {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        value += (bytes[at] & 127) * scale;
        if (!(bytes[at++] & 128)) return value;
      }
    };
    while (at < bytes.length) {
      const tag = varint(), value = varint();
      found[tag >> 3] = tag & 7 ? bytes.subarray(at, (at += value)) : value;
    }
    return found;
  }

  // The page draws itself again for every few messages. So a run's reach it together, as they might over a network.
  let gathered = [], due;
  function gather(to, event, last) {
    event.stopImmediatePropagation();
    const handOn = () => {
      clearTimeout(due);
      for (const data of gathered.splice(0)) to.dispatchEvent(new MessageEvent("message", {data}));
    };
    if (gathered.push(event.data) === 1) due = setTimeout(handOn, SOON);
    if (last) handOn();
  }

  const send = WebSocket.prototype.send;
  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      [socket, running, listening] = [this, false, false];
      this.addEventListener("message", (event) => {
        if (!event.isTrusted) return; // handed on late
        const message = fields(new Uint8Array(event.data));
        if (numbers.heartbeat_ack in message) {
          event.stopImmediatePropagation();
          // Idle, the page has drawn whatever came before the echo.
          return requestIdleCallback(() => { echoes += listening; listening = false; }, {timeout: 1000});
        }
        if (window.still && !window.busyMachine) gather(this, event, numbers.script_finished in message);
        [echoes, listening] = [0, false]; // a new run drops an echo that is waiting to be sent
        if (numbers.new_session in message) [owedUntil, running] = [0, true];
        if (numbers.script_finished in message) {
          running = message[numbers.script_finished] === numbers.for_rerun;
          if (!running) window.dispatchEvent(new Event("answered")); // for the benchmarks
        }
      });
    }
    send(data) {
      const rerun = fields(data)[numbers.rerun_script];
      // A request for a fragment that has gone is never answered.
      if (rerun) owedUntil = Math.max(owedUntil, fields(rerun)[numbers.fragment_id]?.length ? Date.now() + 1000 : Infinity);
      [echoes, listening] = [0, false];
      super.send(data);
    }
  };

  const {setTimeout: set, clearTimeout: clear} = window;
  window.setTimeout = (act, delay, ...given) => {
    const timer = set(() => { timers.delete(timer); act(...given); }, delay);
    if (!(delay > SOON)) timers.add(timer);
    return timer;
  };
  window.clearTimeout = window.clearInterval = (timer) => { timers.delete(timer); clear(timer); };

  const transfer = XMLHttpRequest.prototype.send;
  XMLHttpRequest.prototype.send = function (...given) {
    transfers++;
    this.addEventListener("loadend", () => transfers--);
    transfer.apply(this, given);
  };

  const busy = () =>
    socket?.readyState !== WebSocket.OPEN || running || Date.now() < owedUntil || timers.size || transfers
    || !document.querySelector("[data-test-script-state=notRunning]") || document.querySelector(UNDRAWN);

  // A run that has just ended may be an earlier one. An echo from the server shows that it has read every request.
  window.settled = (asked) => {
    if (turn !== asked || busy()) {
      [turn, echoes] = [asked, 0];
    } else if (echoes < ECHOES && !listening) {
      listening = true;
      send.call(socket, new Uint8Array(numbers.heartbeat));
    }
    return echoes >= ECHOES;
  };
}
