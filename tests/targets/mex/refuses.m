function refuses(identifier, words, call)
% Fails unless the call raises NAME:identifier, with these words in its message.
try
  call();
catch failure
  assert(regexprep(failure.identifier, '^\w+_net:', ''), identifier);
  assert(~isempty(strfind(failure.message, words)), '%s', failure.message);
  return
end
error('%s was accepted', func2str(call));
end
