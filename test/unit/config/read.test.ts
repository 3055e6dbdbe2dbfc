import { expect, test } from 'vitest';
import { readConfig } from '../../../server/src/config/read';

function read(text: string) {
  const { config, problems } = readConfig({ path: '/.jobnet.yaml', text });
  return { config, messages: problems.map(({ message }) => message) };
}

test('a key of your own choice that is not valid says what it has to be', () => {
  expect(read('cluster: {namespaces: {My_Team: {}, ml: {}}}')).toEqual({
    config: { cluster: { namespaces: { ml: {} } } },
    messages: ['"cluster.namespaces.My_Team" is not valid. Expected the name of a namespace.'],
  });
});

test('a key that is written twice does not silently lose the first', () => {
  expect(read('exclude: [a]\nversion: 1\nexclude: [b]')).toEqual({
    config: { version: 1, exclude: ['b'] },
    messages: ['"exclude" is written twice, and only this one applies.'],
  });
});

test('a second document is not silently lost', () => {
  expect(read('---\nversion: 1\n---\nexclude: [b]\n---\n')).toEqual({
    config: { version: 1 },
    messages: ['Only the first document of this file applies.'],
  });
});
