import { outgoingText } from '../shared/outgoing-text.ts';

export const githubText = outgoingText({
  keyword:
    /(?<![a-z])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[\s:*_~`[(<>\\]*(?:#\d|&#|&num;|gh-\d|https?:|[\w.-]{1,100}\/[\w.-]{1,100}#\d))/gi,
});
