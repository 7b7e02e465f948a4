# A real application would change its database here.
echo "$DAVIT_RELEASE" >>uploads/migrations
