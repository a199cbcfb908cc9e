// A build that stops here has a `State` that its class's `state` does not describe.
typedef char state_differs_from_its_class[sizeof(State) == STATE_BYTES ? 1 : -1];
