import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scheduler, type Task } from '../../../server/src/model/incremental';
import { Table } from '../../../server/src/model/table';

const ascending = (a: number, b: number) => a - b;

test('a row holds the values of the tasks that stand, however many were taken back since it was read', () => {
  // Several tasks put the same value.
  const round = fc.record({
    added: fc.array(fc.nat(300), { maxLength: 400, size: 'max' }),
    retracted: fc.array(fc.nat(), { maxLength: 300, size: 'max' }),
  });
  const property = fc.property(fc.array(round, { minLength: 3 }), (rounds) => {
    const scheduler = new Scheduler();
    const table = new Table<number>(scheduler, ascending);
    const standing: { task: Task; value: number }[] = [];
    for (const { added, retracted } of rounds) {
      for (const value of added) standing.push({ value, task: scheduler.add(0, () => table.put('row', value)) });
      scheduler.settle();
      for (const at of retracted) standing.splice(at % standing.length, 1)[0]?.task.retract();
      expect(table.count('row')).toBe(standing.length);
      expect(table.get('row')).toEqual(standing.map(({ value }) => value).sort(ascending));
    }
    for (const { task } of standing) task.retract();
    expect(table.keys()).toEqual([]);
  });
  fc.assert(property, { seed: 3 });
});
