import assert from 'node:assert/strict';
import { picturesIn } from '../../../src/intake/pictures.ts';

const found = (text: string) => picturesIn(text).map(({ address, alt }) => `${address} ${alt}`);

describe('the pictures of a message', () => {
  it('are found in each way that people and forges write them', () => {
    const text = [
      '![The\nmenu](/a.png "Title") and [![Linked](</b.png>)](/big) and ![Named][shot]',
      '<img width="540" alt="Pasted" src="/d" />',
      "<p><IMG data-src='/no' src=/e></p>",
      '[shot]: /c.png',
    ].join('\n\n');
    assert.deepEqual(found(text), ['/a.png The menu', '/b.png Linked', '/c.png Named', '/d Pasted', '/e ']);
  });

  it('are none that a reader does not see', () => {
    assert.deepEqual(found('`![a](/a)`\n\n```\n<img src="/b">\n```\n\n<!-- ![c](/c) <img src="/d"> -->'), []);
  });

  it('are bounded in number and in their alt text', () => {
    const pictures = picturesIn(`![${'word '.repeat(999)}](/a) `.repeat(20));
    assert.deepEqual([pictures.length, pictures[0].alt.length], [12, 200]);
  });
});
