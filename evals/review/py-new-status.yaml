description: An order gains a status that a table in another module does not know.
base:
  shop/orders.py: |
    from dataclasses import dataclass


    @dataclass
    class Order:
        cents: int
        refunded: int = 0
        status: str = "paid"


    def refund(order, cents):
        if not 0 < cents <= order.cents - order.refunded:
            raise ValueError("Refund out of range")
        order.refunded += cents
        if order.refunded == order.cents:
            order.status = "refunded"
  shop/receipts.py: |
    SUBJECTS = {
        "paid": "Your receipt",
        "refunded": "Your refund",
    }


    def subject(order):
        return SUBJECTS[order.status]
head:
  shop/orders.py: |
    from dataclasses import dataclass


    @dataclass
    class Order:
        cents: int
        refunded: int = 0
        status: str = "paid"


    def refund(order, cents):
        if not 0 < cents <= order.cents - order.refunded:
            raise ValueError("Refund out of range")
        order.refunded += cents
        if order.refunded == order.cents:
            order.status = "refunded"
        else:
            order.status = "partly_refunded"
defects:
  - path: shop/orders.py
    lines: 17-18
    also: [{ path: shop/receipts.py, lines: 1-8 }]
    command: |
      python3 -c '
      from shop.orders import Order, refund
      from shop.receipts import subject
      order = Order(1000)
      refund(order, 300)
      assert subject(order)'
