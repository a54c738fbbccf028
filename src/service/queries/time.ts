/** Every time that a query gives is ISO 8601, in UTC. */
export const isoTime = (time: number): string => new Date(time).toISOString();
