// Finds what a program written against released declarations could no longer do with the current ones.
// Assignability alone would miss much: it allows an optional member to go, and a method's parameter to narrow.
import ts from "typescript";
import { isForeign } from "./declarations.js";

/** The types that only Mino makes, which may gain required members. Users may build every other one. */
const MADE_BY_MINO = new Set([
  "AgentInfo",
  "BatchResult",
  "MinoError",
  "Progress",
  "RunResult",
  "Session",
  "SessionEvent",
  "SessionInfo",
  "TaskResult",
  "Transcript",
]);

/** Lists the breaks between two packages in one compilation, each given as its entry points. */
export function findBreaks({ checker, exportsOf }, released, current) {
  const compare = comparer(checker);

  function compareExport(name, old, now) {
    if (!now) return [" is gone"];
    const asValue = () => compare(checker.getTypeOfSymbol(old), checker.getTypeOfSymbol(now), "out");
    const asType = () => {
      const flow = MADE_BY_MINO.has(name) ? "out" : "in";
      return compare(checker.getDeclaredTypeOfSymbol(old), checker.getDeclaredTypeOfSymbol(now), flow);
    };
    return [
      [ts.SymbolFlags.Value, asValue, " is no longer a value"],
      [ts.SymbolFlags.Type, asType, " is no longer a type"],
    ].flatMap(([kind, check, lost]) => (old.flags & kind ? (now.flags & kind ? check() : [lost]) : []));
  }

  return [...released].flatMap(([entry, file]) => {
    if (!current.has(entry)) return [`${entry} is gone`];
    const now = exportsOf(current.get(entry));
    return [...exportsOf(file)].flatMap(([name, old]) =>
      under(`${entry}: ${name}`, compareExport(name, old, now.get(name))),
    );
  });
}

const under = (path, breaks) => breaks.map((text) => path + text);
const fewest = (lists) => lists.reduce((best, list) => (list.length < best.length ? list : best));
const membersOf = (type) => (type.isUnion() ? type.types : [type]);
const isOptional = (symbol) => Boolean(symbol.flags & ts.SymbolFlags.Optional);
const isReadonly = (symbol) =>
  symbol.declarations?.some((node) => ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Readonly);
const isObject = (type) => Boolean(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection));

/** An interface or class of another package, such as `Promise` or `ZodType`. */
const isForeignType = ({ symbol }) =>
  Boolean(symbol?.flags & (ts.SymbolFlags.Interface | ts.SymbolFlags.Class)) &&
  symbol.declarations.some(isForeign);

/** A value's flow is "in" if a user's program gives it to Mino, and "out" if Mino gives it to the program. */
function comparer(checker) {
  const known = new Map();
  const show = (type) => checker.typeToString(type);
  const typeOf = (symbol) => checker.getTypeOfSymbol(symbol);

  function compare(old, now, flow) {
    if (old === now) return [];
    const key = `${old.id} ${now.id} ${flow}`;
    // A type that holds itself meets this empty entry, which ends the descent.
    if (!known.has(key)) known.set(key, []).set(key, compareTypes(old, now, flow));
    return known.get(key);
  }

  function compareTypes(old, now, flow) {
    if (now.isTypeParameter()) {
      if (!old.isTypeParameter()) return compare(old, now.getDefault() ?? checker.getUnknownType(), flow);
      const [before, after] = [old, now].map((type) => type.getConstraint() ?? checker.getUnknownType());
      return compare(before, after, "in");
    }
    if (old.isUnion() || now.isUnion()) return compareUnions(old, now, flow);
    if (isObject(old) && isObject(now)) {
      if (!isForeignType(old) && !isForeignType(now)) return compareObjects(old, now, flow);
      if (old.symbol === now.symbol || isSafeListChange(old, now, flow)) {
        const after = checker.getTypeArguments(now);
        return checker.getTypeArguments(old).flatMap((type, index) => compare(type, after[index], flow));
      }
    }
    const [given, taken] = flow === "in" ? [old, now] : [now, old];
    return checker.isTypeAssignableTo(given, taken) ? [] : [` was ${show(old)}, and is ${show(now)}`];
  }

  /** Mino may start to take a read-only list, or to give a writable one. */
  function isSafeListChange(old, now, flow) {
    const [given, taken] = flow === "in" ? [old, now] : [now, old];
    return given.symbol?.name === "Array" && taken.symbol?.name === "ReadonlyArray";
  }

  function compareUnions(old, now, flow) {
    const [before, after] = [membersOf(old), membersOf(now)];
    const lost = before.flatMap((member) => {
      const kin = isObject(member) && after.some(isObject) ? after.filter(isObject) : after;
      const alike = kin.filter((each) => !isNewCase(member, [each]));
      const breaks = alike.length > 0 ? fewest(alike.map((each) => compare(member, each, flow))) : undefined;
      if (breaks && isObject(member)) return breaks;
      // A program is none the worse if a result is now always there.
      const isHarmless = flow === "out" && member.flags & (ts.TypeFlags.Undefined | ts.TypeFlags.Unknown);
      return breaks?.length === 0 || isHarmless ? [] : [` no longer has ${show(member)}`];
    });
    if (flow === "in" || lost.length > 0) return lost;
    const isExpected = (member) =>
      isNewCase(member, before) || before.some((each) => compare(each, member, flow).length === 0);
    return after.filter((member) => !isExpected(member)).map((member) => ` may now be ${show(member)}`);
  }

  /** Whether this is one more word among words, or an object with a new tag, as a new error code or event is. */
  function isNewCase(type, others) {
    if (type.isStringLiteral()) {
      const words = others.filter((each) => each.isStringLiteral());
      return words.length > 0 && !words.includes(type);
    }
    const objects = others.filter(isObject);
    if (!isObject(type) || objects.length === 0) return false;
    return type.getProperties().some((tag) => {
      if (!typeOf(tag).isStringLiteral()) return false;
      const theirs = objects.map((each) => each.getProperty(tag.name));
      return theirs.every((each) => each && isNewCase(typeOf(tag), membersOf(typeOf(each))));
    });
  }

  function compareObjects(old, now, flow) {
    const byName = (type) => new Map(type.getProperties().map((symbol) => [symbol.name, symbol]));
    const [before, after] = [byName(old), byName(now)];
    const changed = [...before].flatMap(([name, was]) => {
      const is = after.get(name);
      if (!is) return [`.${name} is gone`];
      if (flow === "out" && isReadonly(is) && !isReadonly(was)) return [`.${name} is now read-only`];
      if (flow === "in" && isOptional(was) && !isOptional(is)) return [`.${name} is now required`];
      return under(`.${name}`, compare(typeOf(was), typeOf(is), flow));
    });
    const added = [...after].filter(([name, is]) => flow === "in" && !before.has(name) && !isOptional(is));
    const [oldValues, values] = [old.getStringIndexType(), now.getStringIndexType()];
    return [
      ...changed,
      ...added.map(([name]) => `.${name} is new and required`),
      ...(oldValues ? under("[key]", values ? compare(oldValues, values, flow) : [" is gone"]) : []),
      ...compareOverloads(old.getCallSignatures(), now.getCallSignatures(), flow),
      ...compareOverloads(old.getConstructSignatures(), now.getConstructSignatures(), flow),
    ];
  }

  function compareOverloads(before, after, flow) {
    if (before.length > 0 && after.length === 0) return [" can no longer be called"];
    return before.flatMap((old) => {
      // Among equally good overloads, the one of the same length gives the clearest message.
      const distance = ({ parameters }) => Math.abs(parameters.length - old.parameters.length);
      const nearestFirst = after.toSorted((a, b) => distance(a) - distance(b));
      return fewest(nearestFirst.map((now) => compareSignatures(old, now, flow)));
    });
  }

  function compareSignatures(old, now, flow) {
    const canOmit = ({ valueDeclaration }) =>
      Boolean(valueDeclaration.questionToken ?? valueDeclaration.dotDotDotToken);
    const changed = old.parameters.flatMap((was, index) => {
      const is = now.parameters[index];
      // Whoever gives the function takes its arguments, so they flow the other way.
      const breaks = is ? compare(typeOf(was), typeOf(is), flow === "in" ? "out" : "in") : [" is gone"];
      return under(`(${was.name})`, breaks);
    });
    const added = now.parameters.slice(old.parameters.length).filter((is) => flow === "out" && !canOmit(is));
    return [
      ...changed,
      ...added.map(({ name }) => `(${name}) is new and required`),
      ...under("()", compare(old.getReturnType(), now.getReturnType(), flow)),
    ];
  }

  return compare;
}
