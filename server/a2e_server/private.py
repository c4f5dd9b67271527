"""A server that lasts for one command. It prints its address or why it cannot start, and ends when stdin closes."""

import gc
import os
import sys
import threading
from importlib import import_module

from a2e.private_server import HOLD


def main() -> None:
    gc.disable()  # The imports make no garbage, and the command waits for them.
    from a2e.errors import A2EError
    from a2e.settings import load_settings
    from a2e_server.startup.app import Options
    from a2e_server.startup.serving import Server
    from a2e_server.store import open_store
    from a2e_server.web.listening import listen

    if HOLD in sys.argv and not os.read(sys.stdin.fileno(), 1):
        return
    try:
        sockets = listen("127.0.0.1", 0)
        store = open_store(load_settings())
    except A2EError as error:
        print(" ".join(str(error).split()), flush=True)
        sys.exit(error.exit_code)
    url = f"http://127.0.0.1:{sockets[0].getsockname()[1]}"
    server = Server(Options(is_private=True), store, lambda: print(url, flush=True))

    def end_with_stdin() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        server.should_exit = True

    threading.Thread(target=end_with_stdin, daemon=True).start()
    gc.freeze()
    gc.enable()
    # A long command ends by waiting for a summary, whose intervals need this slow import.
    threading.Timer(1, import_module, ["scipy.special"]).start()
    server.run(sockets)
    os._exit(0)  # The store is closed. The command would wait a tenth of a second more for Python to free its objects.


if __name__ == "__main__":
    main()
