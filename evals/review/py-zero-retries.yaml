description: An argument gains a check that looks sensible, but an existing test shows that zero has a meaning.
base:
  courier/send.py: |
    DEFAULT_RETRIES = 3


    def send(post, message, retries=None):
        if retries is None:
            retries = DEFAULT_RETRIES
        for _ in range(retries):
            try:
                return post(message)
            except TimeoutError:
                pass
        return post(message)
  test_send.py: |
    import unittest
    from unittest.mock import Mock

    from courier.send import send


    class SendTest(unittest.TestCase):
        def test_a_charge_is_never_sent_twice(self):
            post = Mock(side_effect=TimeoutError)
            with self.assertRaises(TimeoutError):
                send(post, "charge", retries=0)
            post.assert_called_once()
head:
  courier/send.py: |
    import logging

    DEFAULT_RETRIES = 3


    def send(post, message, retries=None):
        if retries is None:
            retries = DEFAULT_RETRIES
        if not isinstance(retries, int) or retries < 1:
            raise ValueError("retries must be a positive integer")
        for attempt in range(retries):
            try:
                return post(message)
            except TimeoutError:
                logging.info("Attempt %d timed out", attempt + 1)
        return post(message)
defects:
  - path: courier/send.py
    lines: 9-10
    command: python3 -m unittest test_send
