/** Every time that Steward shows is ISO 8601, in UTC. */
export const isoTime = (time: number): string => new Date(time).toISOString();
