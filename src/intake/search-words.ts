const word = /[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*(?:[./'-][\p{L}\p{M}\p{N}_]+)*/gu;

/** The words of a query, without any sign that a forge could take for an operator or a qualifier. */
export const searchWords = (query: string): string[] => [...new Set(query.match(word))];
