/** One ticket's share in a person's waking message. */
export interface Holding {
  readonly trigger: string;
  /** `dropped` was unread when the ticket was stopped, and goes no further. */
  readonly state: 'unread' | 'handled' | 'returned' | 'dropped';
  readonly reason?: string;
}

/** A held message goes on to the gate only when every holder has returned it. */
export function isReleased(holdings: readonly Pick<Holding, 'state'>[]): boolean {
  return holdings.length > 0 && holdings.every((holding) => holding.state === 'returned');
}
