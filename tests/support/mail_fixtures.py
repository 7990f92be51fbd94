"""A loopback mail server that keeps what it accepts."""

import email
import email.policy
import re
import socketserver
import threading

import pytest


class MailHandler(socketserver.StreamRequestHandler):
    def reply_to(self, name):
        replies = self.server.replies.get(name, ["250 ok"])
        return replies.pop(0) if len(replies) > 1 else replies[0]

    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        envelope = []
        for line in self.rfile:
            reply = "221 bye" if line.startswith(b"QUIT") else "250 ok"
            if recipient := re.match(r"RCPT TO:<(.*)@", line.decode()):
                if not (reply := self.reply_to(recipient[1])):
                    return
                if reply.startswith("2"):
                    envelope.append(recipient[1])
            elif line.startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n"))
                if (reply := self.reply_to(".")).startswith("2"):
                    self.server.messages.append(email.message_from_bytes(content, policy=email.policy.default))
                    self.server.envelopes.append(envelope)
            self.wfile.write(f"{reply}\r\n".encode())


@pytest.fixture
def smtp():
    """
    `replies` maps what precedes a recipient's @, or "." for the message, to replies to go through. None hangs up.
    `envelopes` has the accepted recipients of each of `messages`.
    """
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), MailHandler) as server:
        server.url = f"smtp://127.0.0.1:{server.server_address[1]}"
        server.messages, server.envelopes, server.replies = [], [], {}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
