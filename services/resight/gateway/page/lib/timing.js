/** Resolves after `seconds`, or as soon as `signal` aborts. */
export function pause(seconds, signal) {
  return new Promise((resolve) => {
    const end = () => {
      signal.removeEventListener("abort", end);
      resolve();
    };
    signal.addEventListener("abort", end);
    setTimeout(end, signal.aborted ? 0 : 1000 * seconds);
  });
}

/** Runs `task` once calls have stopped for `seconds`. */
export function debounced(task, seconds = 0.35) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(task, 1000 * seconds);
  };
}

/** Runs one `task` at a time. All calls that come meanwhile share one further run. */
export function coalesced(task) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}

/** Returns a function that gives a fresh signal, and aborts the one that it gave before. */
export function superseding() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
