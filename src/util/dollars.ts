/** Shows enough digits that a small cost does not read as zero. An absent cost is unknown, not free. */
export function dollars(cost: number | undefined): string {
  if (cost === undefined) return "cost unknown";
  if (cost > 0 && cost < 0.0001) return "under $0.0001";
  return `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}
