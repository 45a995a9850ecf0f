type Callback = (...parameters: never[]) => unknown;

function descriptorOf(target: object | null, name: string): PropertyDescriptor | undefined {
  return target
    ? (Object.getOwnPropertyDescriptor(target, name) ?? descriptorOf(Object.getPrototypeOf(target), name))
    : undefined;
}

/**
 * Wraps whatever callback is assigned to `target[name]`, now or later.
 *
 * The SDKs chain a new callback in front of the one they found, so wrappers come to nest. Only the
 * outermost one observes.
 */
export function interceptCallback<Handler extends Callback>(
  target: object,
  name: string,
  observe: (handler: Handler, ...parameters: Parameters<Handler>) => unknown,
): void {
  // Node's HTTP server transports hand their callbacks on to an inner transport, and another trail
  // may have been here first.
  const { set: handOn, get: handBack } = descriptorOf(target, name) ?? {};
  const found: unknown = Reflect.get(target, name);
  let outermost: unknown;
  const assign = (handler: unknown): void => {
    const wrapper = (...parameters: Parameters<Handler>): unknown =>
      wrapper === outermost
        ? observe(handler as Handler, ...parameters)
        : (handler as Handler)(...parameters);
    outermost = typeof handler === "function" ? wrapper : handler;
    handOn?.call(target, outermost);
  };
  Object.defineProperty(target, name, {
    configurable: true,
    enumerable: true,
    get: handBack ?? (() => outermost),
    set: assign,
  });
  if (found !== undefined) assign(found);
}
